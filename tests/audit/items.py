"""What an audit's tracer reads from a result."""

from ravenry.audit.config import EvidenceConfig
from ravenry.audit.evidence import open_tracers
from ravenry.contract.step import TracedResult
from ravenry.runtime.session import Session


def traced_items(audit, folder):
    tracer = open_tracers(EvidenceConfig(corpus="unread", out="unwritten"))[audit]
    return tracer.read(Session(), TracedResult(audit, str(folder)))
