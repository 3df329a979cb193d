"""All that the benchmark measures, by the names that `--only` takes."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import (
    bad_input,
    editing,
    extremes,
    inputs,
    large_model,
    scaling,
    searching,
    sharing,
    startup,
)
from benchmarks.contenders import Workshop
from benchmarks.races import (
    batches,
    columns,
    flatc_mode,
    json_text,
    object_jobs,
    objects,
    records,
    scene,
    vectors,
)
from benchmarks.timing import Cost, Race, Trial

RACES: dict[str, Callable[[Workshop], Iterator[Race]]] = {
    "scene": scene.races,
    "one item": scene.one_item_races,
    "objects": object_jobs.races,
    "JSON": json_text.races,
    "columns": columns.races,
    "records": records.races,
    "batches": batches.races,
    "vectors": vectors.races,
    "wide tables": objects.wide_table_races,
    "tflite models": partial(
        objects.model_races, "tflite/schema.fbs", "Model", "*.tflite"
    ),
    "mindspore-lite models": partial(
        objects.model_races, "mindspore-lite/model.fbs", "MetaGraph", "*.ms"
    ),
    "nd4j-2018 models": partial(
        objects.model_races, "nd4j-2018/graph.fbs", "FlatGraph", "*.fb"
    ),
    "flatc mode": flatc_mode.races,
}
COSTS: dict[str, Callable[[Workshop, int], Iterator[Cost]]] = {
    "import": startup.import_costs,
    "generate": startup.generating_costs,
    "rerun": startup.rerun_costs,
    "editing": editing.costs,
    "scaling": scaling.costs,
    "bad input": bad_input.costs,
    "long names": extremes.long_name_costs,
    "first use": extremes.first_use_costs,
    "sharing": sharing.costs,
    "batches": batches.costs,
    "find": searching.costs,
    "inputs": inputs.costs,
    "large model": large_model.costs,
}
# A cost is a ratio of two jobs, which stays the same if both get slower. So two
# revisions are compared on the job itself: these are the jobs behind each cost.
COST_TRIALS: dict[str, Callable[[Workshop], Iterator[Trial]]] = {
    "import": startup.import_trials,
    "generate": startup.generating_trials,
    "editing": editing.trials,
    "scaling": scaling.trials,
    "bad input": bad_input.trials,
    "long names": extremes.long_name_trials,
    "first use": extremes.first_use_trials,
    "sharing": sharing.trials,
    "batches": batches.trials,
    "find": searching.trials,
    "inputs": inputs.trials,
    "large model": large_model.trials,
}
