"""Loads and saves collision meshes. Bullet collides their convex hulls, so only the hulls' vertices are retained."""

import io
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from ...checks import InputError
from ...log import warn_once

MAX_MESH_SIZE = 32 * 2**20  # bytes
SUPPORTED_SUFFIXES = (".stl", ".obj")


def load_hull_vertices(filename: str, urdf_directory: Path) -> np.ndarray:
    """Return the convex hull vertices, as (vertex count, 3), of the mesh that a URDF in `urdf_directory` names."""
    path = _find_mesh(filename, urdf_directory)
    if path.stat().st_size > MAX_MESH_SIZE:
        raise InputError(f"its mesh {filename!r} is over the limit of {MAX_MESH_SIZE // 2**20} MB")
    try:
        return _parse_hull_vertices(path.read_bytes(), path.suffix.lower())
    except Exception as error:  # trimesh and SciPy raise many exception types for a corrupt file
        raise InputError(f"its mesh {filename!r} is damaged, empty or flat") from error


def _find_mesh(filename: str, urdf_directory: Path) -> Path:
    """Search where PyBullet does: `urdf_directory`, its ancestors and the working directory."""
    name = filename.removeprefix("package://").removeprefix("model://").removeprefix("file://")
    if "://" in name or PureWindowsPath(name).drive.startswith("\\\\"):
        raise InputError(f"its mesh {filename!r} is on another machine, and nothing is fetched: name a local file")
    relative_path = Path(name.replace("\\", "/"))
    if relative_path.suffix.lower() not in SUPPORTED_SUFFIXES:
        raise InputError(f"its mesh {filename!r} must be an STL or an OBJ file")
    is_in_package = filename.startswith(("package://", "model://"))
    # A package's directory may have been renamed.
    subpaths = [relative_path, Path(*relative_path.parts[1:])] if is_in_package else [relative_path]
    directories = [urdf_directory, *urdf_directory.parents, Path.cwd()]
    candidates = [directory / subpath for subpath in subpaths for directory in directories]
    path = next(filter(Path.is_file, candidates), None)
    if path is None:
        raise InputError(f"its mesh {filename!r} was not found from {urdf_directory}")
    if path != candidates[0] and not is_in_package:
        warn_once(f"mesh {filename!r} is not in {urdf_directory}, and is read from {path}")
    return path


@lru_cache(maxsize=32)
def _parse_hull_vertices(content: bytes, suffix: str) -> np.ndarray:
    import trimesh
    from scipy.spatial import ConvexHull

    # Loading from bytes prevents trimesh from opening the material and texture files that a mesh names.
    points = np.asarray(trimesh.load_mesh(io.BytesIO(content), suffix[1:], skip_materials=True).vertices)
    return np.asarray(points[ConvexHull(points).vertices])


def serialize_hull_as_obj(points: np.ndarray) -> bytes:
    import trimesh

    return str(trimesh.convex.convex_hull(points).export(file_type="obj", header=None)).encode()
