"""The parts of `trainrules.watch`. They import PyTorch, and none is public but `Watcher`."""
