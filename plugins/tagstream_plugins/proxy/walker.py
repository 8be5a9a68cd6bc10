"""Walks a request or a reply, and hands over all in it that somebody wrote."""

from typing import Any

from tagstream_plugins.proxy import apis

Node = dict[str, Any]


class Walker:
    """Gives a changed copy. A subclass says what becomes of text, and of data."""

    def text(self, key: str, text: str, parent: Node) -> str:
        raise NotImplementedError

    def data(self, key: str, value: Any, parent: Node) -> Any:
        """Any JSON with no structure to keep. `key` hints at what it means."""
        raise NotImplementedError

    def node(self, key: str, node: Node) -> Node:
        kind = node.get("type")
        kept = apis.KEPT.get(kind, ()) if isinstance(kind, str) else ()
        return {
            name: value if name in kept else self.field(name, value, node)
            for name, value in node.items()
        }

    def field(self, key: str, value: Any, parent: Node) -> Any:
        if value is None or value is True or value is False:
            return value
        if isinstance(value, dict):
            if key in apis.SCHEMAS:
                return self.schema(key, value)
            if key in apis.TOOL_DATA:
                return self.data(key, value, parent)
        return self.item(key, value, parent)

    def item(self, key: str, value: Any, parent: Node) -> Any:
        is_structure = key in apis.STRUCTURE
        if not is_structure and key not in apis.TEXT:
            return self.data(key, value, parent)
        if isinstance(value, list):
            return [self.item(key, item, parent) for item in value]
        if isinstance(value, dict):
            return self.node(key, value)
        if is_structure:
            return value
        return (self.text if isinstance(value, str) else self.data)(key, value, parent)

    def schema(self, name: str, schema: Any) -> Any:
        """A JSON Schema keeps its keys and its rules, but not its prose or its values."""
        if isinstance(schema, list):
            return [self.schema(name, item) for item in schema]
        if not isinstance(schema, dict):
            return self.text("description", schema, {}) if isinstance(schema, str) else schema
        return {key: self._keyword(name, key, value) for key, value in schema.items()}

    def _keyword(self, name: str, key: str, value: Any) -> Any:
        if key in apis.SCHEMA_VALUES:
            return self.data(name, value, {})
        if key in apis.SCHEMAS_BY_NAME and isinstance(value, dict):
            return {name: self.schema(name, schema) for name, schema in value.items()}
        return value if key in apis.SCHEMA_RULES else self.schema(name, value)
