"""Ray casting, compared with ray marching."""

import math

import gymnasium
import numpy as np
import pytest

# For each shape, whether it contains the point (x, y), relative to the object's position.
CONTAINS_POINT = {
    "square": lambda x, y: (abs(x) <= 5) & (y >= 0) & (y <= 10),
    "circle": lambda x, y: np.hypot(x, y) <= 15,
    "diamond": lambda x, y: abs(x) + abs(y) <= 15,
    "line": lambda x, y: (abs(x) <= 15) & (abs(y) <= 0.003),
}


@pytest.mark.parametrize("shape", list(CONTAINS_POINT))
def test_ray_readings_match_ray_marching(shape):
    if shape == "square":
        env = gymnasium.make("BlindCatcher-v0", frame_skip=210)
        ray_count, ray_spacing, ray_length, body_radius = 15, math.pi / 80, 450, 0
        shape_options = {}
    else:
        env = gymnasium.make("ObjectDiscrimination-v0", frame_skip=45)
        ray_count, ray_spacing, ray_length, body_radius = 7, math.pi / 36, 220, 15
        shape_options = {"shape": shape}
    ray_angles = (np.arange(ray_count)[:, None] - ray_count // 2) * ray_spacing
    sample_distances = np.arange(0, ray_length, 0.005)
    sample_x = (body_radius + sample_distances) * np.sin(ray_angles)  # (rays, samples)
    sample_y = (body_radius + sample_distances) * np.cos(ray_angles)

    hit_count = 0
    for offset in (-47.3, 3.1, 21.7):
        env.reset(options={"offset": offset} | shape_options)
        for _ in range(18):
            observation = env.step([0, 0])[0]
            is_inside = CONTAINS_POINT[shape](sample_x - offset, sample_y - env.state.object.height)
            hit_distances = sample_distances[is_inside.argmax(axis=1)]
            expected = np.where(is_inside.any(axis=1), 10 * (1 - hit_distances / ray_length), 0)
            np.testing.assert_allclose(observation, expected, atol=1e-3)
            hit_count += np.count_nonzero(expected)
    assert hit_count > 30
