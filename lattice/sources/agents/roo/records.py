"""Roo Code's records are Cline's. Nothing in them says which of the two wrote them."""

from lattice.sources.adapter import Adapter
from lattice.sources.agents.cline.records import ADAPTER as CLINE

ADAPTER = Adapter(CLINE.parse, details=CLINE.details, bookkeeping=CLINE.bookkeeping)
