"""The excerpt: what the encoder sees of a turn."""

from dataclasses import dataclass

from ways_runtime.text.chunk import chunks, statements
from ways_runtime.text.mask import mask
from ways_runtime.text.reduce import reduce, size
from ways_runtime.text.safe import well_formed

_RESPONSE_END_CHARS = 200


@dataclass(frozen=True)
class TextSizes:
    prompt_budget: int = 110
    bash_budget: int = 75
    min_chunk_chars: int = 12
    max_surface_chunks: int = 12
    max_body_chunks: int = 8
    max_sections: int = 8
    max_section_chars: int = 600


@dataclass(frozen=True)
class Excerpt:
    request: str
    """The prompt, task or command, reduced."""
    context: str = ""
    """What the agent said before it, reduced to the budget that the request left."""

    @classmethod
    def of(cls, request: str, context: str, budget: int) -> "Excerpt":
        reduced = reduce(request.strip(), budget, keep_ends=True)
        left = budget - size(reduced)
        before = reduce(context.strip(), left) if left >= 1 else ""
        return cls(well_formed(reduced), well_formed(before))

    @property
    def whole(self) -> str:
        return "\n\n".join(filter(None, (self.request, self.context)))

    def chunks(self, sizes: TextSizes) -> list[str]:
        return chunks(self.whole, sizes.min_chunk_chars, sizes.max_surface_chunks)

    def statements(self, sizes: TextSizes) -> list[str]:
        """The request's own sentences, or the request when it has only one."""
        found = statements(self.request, sizes.max_surface_chunks)
        if len(found) > 1:
            return found
        return [self.request]


def with_response(request: str, response: str) -> str:
    """The request, then the end of the response, which is where an agent asks its question."""
    words = mask(response[-4 * _RESPONSE_END_CHARS :]).split()
    return well_formed(f"{request}\n\n> {' '.join(words)[-_RESPONSE_END_CHARS:]}")
