"""JavaScript as Node, Bun and Deno run it. TypeScript's annotations are passed over."""

from tool_guard.languages.javascript.library import Library

analyse = Library.analyse
