name: sagemaker/max_initialization_time
use: max_initialization_time
description: SageMaker's MaxInitializationTime. No first step within the threshold.
params: {threshold: 20}
