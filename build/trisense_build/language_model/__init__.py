"""ESM-2 on this machine. Only these modules import torch."""
