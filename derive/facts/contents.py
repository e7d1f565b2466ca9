"""What one chapter may promise of another, since a lecturer can leave any of them out."""

from derive.facts.topic import Topic


class Contents(Topic):
    def has(self, chapter: str) -> bool:
        return chapter in self.config.chapters
