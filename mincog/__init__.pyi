from .agents.agent import Agent as Agent
from .agents.conversion import load_ns as load_ns
from .agents.conversion import save_ns as save_ns
from .agents.conversion import save_urdf as save_urdf
from .envs import register as register
from .envs.checks import InputError as InputError
from .envs.gym.parallel import parallel_env as parallel_env
from .envs.task import Task as Task
from .train.analysis.dynamics import Subcircuit as Subcircuit
from .train.analysis.lesions import lesion as lesion
from .train.analysis.overview import analyze as analyze
from .train.analysis.replay import replay as replay
from .train.analysis.report import report as report
from .train.analysis.scoring import score as score
from .train.analysis.shapley import shapley as shapley
from .train.analysis.sweep import sweep as sweep
from .train.evaluation.evaluator import Evaluator as Evaluator
from .train.evaluation.results import Recording as Recording
from .train.evaluation.results import Result as Result
from .train.figures.output import Findings as Findings
from .train.reproduction.papers import reproduce as reproduce
from .train.runs.folder import Run as Run
from .train.runs.loading import load as load
from .train.runs.trainer import evolve as evolve
from .train.runs.trainer import resume as resume

__version__: str
