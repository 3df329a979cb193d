"""The main job, from schema files to an output folder."""

from fbsgen import ir, output
from fbsgen.backend.generator import package_files
from fbsgen.backend.package import Package
from fbsgen.backend.placement import Roots
from fbsgen.backend.wrapping import DEFAULT_LINE_LENGTH
from fbsgen.frontend.compiler import compile_files
from fbsgen.target import Target, schema_files


def generate_target(target: Target) -> None:
    schema = compile_files(schema_files(target.schemas), target.include)
    output.apply(plan_target(target, schema))


def plan_target(target: Target, schema: ir.Schema) -> output.Plan:
    package = Package(schema, Roots(target.root_folders(), target.include))
    files = package_files(package, DEFAULT_LINE_LENGTH)
    return output.plan_package(target.output, files, lambda source: False)
