"""The IR: what a schema means. Internal."""

from fbsgen.ir.model import *
