"""The period of a trajectory that has converged to a cycle. A trajectory has shape (steps, variables)."""

import numpy as np

MIN_AMPLITUDE = 1e-4  # peak to peak; a smaller oscillation is not a cycle
MAX_EXACT_PERIOD = 12  # steps
MAX_DEVIATION_CHANGE = 0.01  # relative change of the standard deviation between the halves of a steady oscillation
FFT_SIZE = 2**16

# Distances, as fractions of the amplitude.
EXACT_TOLERANCE = 1e-6  # between the states of a cycle whose period is an integer
RETURN_TOLERANCE = 1e-3  # at which a trajectory has returned to a state
NEIGHBOURHOOD_RADIUS = 0.1  # within which a trajectory passes a state
REPEAT_TOLERANCE = 0.25  # between the corresponding states of two successive returns


def project_onto_segments(point: np.ndarray, trajectory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distance from `point` to each segment of `trajectory`, and the nearest position on it, from 0 to 1."""
    segments = np.diff(trajectory, axis=0)
    offsets = point - trajectory[:-1]
    squared_lengths = np.maximum(np.square(segments).sum(axis=1), 1e-300)
    fractions = ((offsets * segments).sum(axis=1) / squared_lengths).clip(0, 1)
    return np.linalg.norm(offsets - fractions[:, None] * segments, axis=1), fractions


def estimate_period(trajectory: np.ndarray) -> float | None:
    """Return the period, in steps, with which the end of `trajectory` repeats, or None if it does not."""
    history = trajectory[::-1]  # the newest state first
    recent = history[: len(history) // 2]
    amplitude = np.ptp(recent, axis=0).max()
    if not amplitude > MIN_AMPLITUDE:  # including NaN
        return None
    is_exact_return = np.abs(history[1 : MAX_EXACT_PERIOD + 1] - history[0]).max(axis=1) < EXACT_TOLERANCE * amplitude
    if is_exact_return.any():
        period = is_exact_return.argmax() + 1
        return float(period) if period > 1 else None  # a period of 1 is a fixed point
    step_sizes = np.abs(np.diff(recent, axis=0)).max(axis=1)
    if np.median(step_sizes) > NEIGHBOURHOOD_RADIUS * amplitude:
        return _estimate_period_from_spectrum(history, amplitude)
    return _estimate_period_from_returns(history, amplitude)


def _estimate_period_from_spectrum(history: np.ndarray, amplitude: float) -> float | None:
    """Return the period at the peak of the power spectrum, for a cycle of only a few steps."""
    half_length = len(history) // 2
    recent = history[:half_length]
    earlier = history[half_length : 2 * half_length]
    lag = int(np.abs(recent[1:] - recent[0]).max(axis=1).argmin()) + 1  # of the closest return
    if np.abs(recent - history[lag : lag + half_length]).max() > NEIGHBOURHOOD_RADIUS * amplitude:
        return None
    deviation_ratio = np.linalg.norm(recent.std(axis=0)) / np.linalg.norm(earlier.std(axis=0))
    if abs(deviation_ratio - 1) > MAX_DEVIATION_CHANGE:
        return None
    windowed = (history - history.mean(axis=0)) * np.hanning(len(history))[:, None]
    power = sum(np.square(np.abs(np.fft.rfft(signal, FFT_SIZE))) for signal in windowed.T)
    return FFT_SIZE / max(1, int(np.argmax(power)))


def _estimate_period_from_returns(history: np.ndarray, amplitude: float) -> float | None:
    """Return the mean time per revolution, back to the latest close return to the newest state.

    Discrete steps seldom land on the same state again, so a close enough return may take several revolutions.
    """
    recent = history[: len(history) // 2]
    distances, fractions = project_onto_segments(history[0], recent)
    segments = np.diff(recent, axis=0)
    distances[segments @ segments[0] <= 0] = np.inf  # the opposite side of a narrow loop
    is_near = distances < NEIGHBOURHOOD_RADIUS * amplitude
    is_entering = np.diff(is_near.astype(int), prepend=1) > 0
    revolution_counts = np.cumsum(is_entering)
    is_return = (revolution_counts > 0) & (distances < RETURN_TOLERANCE * amplitude)
    if not is_return.any():
        return None
    revolution_count = revolution_counts[is_return.argmax()]
    closest_segment = int(np.where(revolution_counts == revolution_count, distances, np.inf).argmin())
    return_time = closest_segment + fractions[closest_segment]
    lag = round(return_time)
    is_repeated = np.abs(history[:lag] - history[lag : 2 * lag]).max() < REPEAT_TOLERANCE * amplitude
    return float(return_time / revolution_count) if is_repeated else None
