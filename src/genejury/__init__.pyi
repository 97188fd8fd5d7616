from .consensus.aggregate import aggregate_ranks as aggregate_ranks
from .consensus.size import FisherBlockSize as FisherBlockSize
from .consensus.size import FisherSize as FisherSize
from .errors import InputError as InputError
from .estimators.boosting import SelectBoostingClassifier as SelectBoostingClassifier
from .estimators.select import SelectBaggingClassifier as SelectBaggingClassifier
from .estimators.select import SelectClassifier as SelectClassifier
from .estimators.selector import EnsembleSelector as EnsembleSelector
from .estimators.signature import SignatureClassifier as SignatureClassifier
from .evaluation.evaluate import Evaluation as Evaluation
from .evaluation.evaluate import evaluate as evaluate
from .io.cohort import Cohort as Cohort
from .io.read import read as read
from .learners.knn import KNN as KNN
from .learners.logistic import Logistic as Logistic
from .learners.svm import SVM as SVM
from .rankers.genes import rank_genes as rank_genes
from .rankers.genes import score_genes as score_genes
from .rankers.mrmr import MRMR as MRMR
from .rankers.relieff import ReliefF as ReliefF

__version__: str
