"""Puts appduct's plugin in a config: in a list of Vite plugins, or around the whole export."""

from tree_sitter import Node

from appduct.setup.changes import NotEditable
from appduct.setup.module import FUNCTIONS, Module, arguments, callee
from appduct.setup.source import descendants, key_of, part, parts, text

_VITE = "appduct/vite"


def with_vite_plugin(saved: bytes, keys: tuple[str, ...], *, can_import: bool = True) -> bytes:
    """`keys` lead to the list. A config that cannot import an ES module gets a promise, which Vite awaits."""
    module = Module(saved)
    if _is_in_use(module, _VITE, "appduct"):
        return saved
    if module.uses("appduct") or (can_import and module.has_import_syntax):
        _import(module, _VITE, "appduct", "appduct")
        plugin = "appduct()"
    else:
        plugin = f"import({module.quoted(_VITE)}).then((appduct) => appduct.default())"
    _add_to_list(module, module.exported(), keys, plugin)
    return module.edited()


def with_wrapper(saved: bytes, package: str) -> bytes:
    module = Module(saved)
    if _is_in_use(module, package, "withAppduct"):
        return saved
    exported = module.exported()
    if exported.type == "function_declaration" and len(module.uses(text(part(exported, "name")))) > 1:
        raise NotEditable("the function that it exports is used elsewhere too")
    if package == "appduct/metro":
        _check_is_whole_config(module.value_of(exported))
    _import(module, package, "withAppduct", "{ withAppduct }")
    # Unlike a declaration, an expression would run on into a next line that starts with a bracket.
    is_declaration = exported.type == "function_declaration"
    module.wrap(exported, "withAppduct(", ");" if is_declaration else ")")
    return module.edited()


def _is_in_use(module: Module, package: str, name: str) -> bool:
    """One use of the name is its import, with no call."""
    return bool(module.mention_of(package)) and len(module.uses(name)) != 1


def _import(module: Module, package: str, name: str, clause: str) -> None:
    if not module.mention_of(package):
        if module.uses(name):
            raise NotEditable(f"it has another `{name}`")
        module.add_import(clause, package)


def _check_is_whole_config(config: Node) -> None:
    is_partial = config.type == "object" and all(key_of(member) for member in parts(config))
    if is_partial or config.type in FUNCTIONS:
        raise NotEditable("it does not export what `getDefaultConfig` or `mergeConfig` returns")


def _add_to_list(module: Module, holder: Node, keys: tuple[str, ...], plugin: str) -> None:
    key, inner = keys[0], keys[1:]
    for config in dict.fromkeys(_objects(module, holder, key)):
        member = _member(module, config, key)
        if not member:
            nested = f"{keys[-1]}: [{plugin}]"
            for outer in reversed(keys[:-1]):
                nested = f"{outer}: {{ {nested} }}"
            module.append(config, nested)
            continue
        value = part(member, "value") if member.type == "pair" else member
        if inner:
            _add_to_list(module, value, inner, plugin)
        elif value.type == "array":
            module.append(value, plugin)
        else:
            # Vite flattens its list, and skips what is false.
            module.wrap(value, "[" if member.type == "pair" else f"{key}: [", f", {plugin}]")


def _member(module: Module, config: Node, key: str) -> Node | None:
    """The last one wins, so whatever follows it must be known not to set the key."""
    for member in reversed(parts(config)):
        if key_of(member) == key and member.type != "method_definition":
            return member
        if key_of(member) == key or (key_of(member) is None and _may_set(module, member, key)):
            raise NotEditable(f"its `{key}` may come from somewhere else")
    return None


def _may_set(module: Module, member: Node, key: str) -> bool:
    if member.type != "spread_element":
        return True
    spread = module.value_of(parts(member)[0], kept=key)
    if spread.type == "binary_expression" and text(part(spread, "operator")) == "&&":
        spread = part(spread, "right")
    try:
        return any(
            key_of(inner) in (key, None) for one in _objects(module, spread, key) for inner in parts(one)
        )
    except NotEditable:
        return True


def _objects(module: Module, node: Node, key: str, within: tuple[Node, ...] = ()) -> list[Node]:
    """Every object literal that may end up as this value."""
    node = module.value_of(node, kept=key)
    if node.type == "object":
        return [node]
    if node in within or not (sources := _sources(node)):
        raise NotEditable("its config is not written out as an object")
    return [found for source in sources for found in _objects(module, source, key, (*within, node))]


def _sources(node: Node) -> list[Node]:
    if node.type == "ternary_expression":
        return [part(node, "consequence"), part(node, "alternative")]
    if node.type in FUNCTIONS:
        body = part(node, "body")
        if body.type != "statement_block":
            return [body]
        returns = (
            inner for inner in descendants(body, stop_at=FUNCTIONS) if inner.type == "return_statement"
        )
        return [value for statement in returns for value in parts(statement)]
    if callee(node) in ("defineConfig", "defineNuxtConfig"):
        return arguments(node)[:1]
    # It joins the two lists of plugins.
    return arguments(node)[1:2] if callee(node) == "mergeConfig" else []
