"""The white-spot study of Tatano et al., and its steps one at a time: files in, files out."""
