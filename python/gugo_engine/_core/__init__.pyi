from . import guided as guided
from . import learning as learning
