"""Fine-tuning language models as the study does. All but `contract` need the `train` extra."""
