"""The experiments of docs/mm_tag.md."""
