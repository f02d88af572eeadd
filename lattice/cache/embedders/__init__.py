"""The models of the vector channel, behind one interface. Only prose gets vectors."""

from lattice.cache.embedders.registry import load_embedder as load_embedder
