"""scikit-learn's metadata routing, by which a search or a pipeline hands on extra arguments.
scikit-learn is imported only when it, or its user, asks for this."""

import inspect
from importlib import import_module
from typing import Any, Self

_METHODS = ("fit", "predict", "score")


class Routing:
    _metadata_request: Any  # once one is set; under this name, `sklearn.clone` copies it

    def get_metadata_routing(self) -> Any:
        """Which arguments of each method a search should hand on."""
        routing = import_module("sklearn.utils.metadata_routing")
        if hasattr(self, "_metadata_request"):
            return routing.get_routing_for_object(self._metadata_request)
        request = routing.MetadataRequest(owner=type(self).__name__)
        for method in _METHODS:
            for name in self._routable(method):
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **wanted: bool | str | None) -> Self:
        """For `X_dev`, `y_dev` or `sample_weight`: True, False, or the name it is passed under."""
        return self._request("fit", wanted)

    def set_predict_request(self, **wanted: bool | str | None) -> Self:
        """The same, for `pinned`."""
        return self._request("predict", wanted)

    def _routable(self, method: str) -> list[str]:
        taken = inspect.signature(getattr(self, method)).parameters.values()
        named = (p.name for p in taken if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        return [name for name in named if name not in ("X", "y")]

    def _request(self, method: str, wanted: dict[str, Any]) -> Self:
        if not import_module("sklearn").get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "metadata routing is off; call sklearn.set_config(enable_metadata_routing=True)"
            )
        known, request = self._routable(method), self.get_metadata_routing()
        for name, alias in wanted.items():
            if name not in known:
                raise TypeError(f"{method} takes no {name}; use one of {', '.join(known)}")
            if alias != import_module("sklearn.utils.metadata_routing").UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self
