from .consensus.aggregate import aggregate_ranks as aggregate_ranks
from .consensus.size import FisherBlockSize as FisherBlockSize
from .consensus.size import FisherSize as FisherSize
from .errors import InputError as InputError
from .io.cohort import Cohort as Cohort
from .io.read import read as read

__version__: str
