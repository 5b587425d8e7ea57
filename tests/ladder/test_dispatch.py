"""The dispatcher's choices, and the tunings that steer it."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cs61cuda.ladder import stored
from cs61cuda.ladder.dispatch import ANY, best_choice, ranked
from cs61cuda.ladder.plans import SIMULATOR, Card, Shape, cube
from cs61cuda.ladder.tiles import GEOMETRIES, TILES, Choice, Split, TensorTile, ThinTile, Tile
from cs61cuda.ladder.tuning import FORMAT, TileSpeed, saved_tuning, shipped_tuning, tuning_path
from cs61cuda.sgemm import SgemmError

H100 = replace(SIMULATOR, name="NVIDIA H100")
sides = st.integers(1, 300) | st.integers(1, 70_000)
cards = st.builds(
    Card, st.just("a card"), st.just((8, 0)), st.integers(1, 200), st.sampled_from([32768, 65536])
)


def save(card, **changes):
    stored.save(tuning_path(card.name), replace(shipped_tuning(), **changes).to_json())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.builds(Shape, sides, sides, sides), cards)
def test_every_candidate_can_run(shape, card):
    choices = ranked(shape, card, shipped_tuning())
    assert any(not split.tiles for _, split in choices)
    for tile, split in choices:
        assert tile.shared_bytes <= card.max_shared_bytes
        if split.tiles:
            assert split.tiles <= tile.count(shape)
            assert 0 < split.depth < shape.k
            assert split.depth % tile.step == 0


def test_the_shipped_tuning_covers_every_geometry():
    assert set(shipped_tuning().speeds) == {
        (tile, tile.vector_width(cube(n))) for tile in GEOMETRIES for n in (1, 4)
    }


@pytest.mark.parametrize("shape", [cube(512), Shape(8192, 128, 4096), Shape(128, 128, 16384)])
def test_small_and_skinny_shapes_fill_the_card(shape):
    blocks, _ = best_choice(shape, H100).plan(shape).steps[0].grid
    assert blocks >= 0.9 * H100.sm_count


@pytest.mark.parametrize("shape", [Shape(1, 4096, 4096), Shape(4096, 1, 4096)])
def test_a_matrix_times_a_vector_gets_the_thin_kernel_even_if_tensor_cores_are_allowed(shape):
    assert isinstance(best_choice(shape, H100, ANY).tile, ThinTile)


def test_tensor_cores_are_chosen_only_where_they_are_allowed_present_and_faster():
    assert isinstance(best_choice(cube(2048), H100, ANY).tile, TensorTile)
    assert isinstance(best_choice(cube(2048), H100).tile, Tile)
    assert isinstance(best_choice(cube(2048), replace(H100, capability=(8, 0)), ANY).tile, Tile)
    assert isinstance(best_choice(Shape(6000, 28, 3000), H100, ANY).tile, Tile)


def test_a_saved_winner_does_not_displace_tensor_cores():
    save(H100, winners={cube(2048): Choice(TILES[-1])})
    assert isinstance(best_choice(cube(2048), H100, ANY).tile, TensorTile)


def test_a_tuning_that_lacks_a_kernel_gets_its_shipped_speed_scaled_to_the_card():
    speeds = shipped_tuning().speeds
    slow = {key: speed.times(10) for key, speed in speeds.items() if isinstance(key[0], Tile)}
    save(H100, speeds=slow)
    assert isinstance(best_choice(Shape(1, 4096, 4096), H100).tile, ThinTile)
    assert isinstance(best_choice(Shape(64, 4096, 4096), H100).tile, Tile)


def test_a_large_product_splits_only_its_last_wave():
    tile, split = best_choice(cube(8192), H100)
    assert 0 < split.tiles == tile.count(cube(8192)) % H100.sm_count


def test_a_saved_winner_serves_its_own_shape_and_card_only():
    winner = Choice(TILES[-1], Split(2, 64))
    save(H100, winners={cube(4096): winner})
    assert best_choice(cube(4096), H100) == winner
    assert best_choice(cube(2048), H100) != winner
    assert best_choice(cube(4096), replace(H100, name="NVIDIA H200")) != winner


def test_saved_paces_serve_shapes_that_were_not_tuned():
    assert best_choice(cube(3000), H100).tile != TILES[-1]
    save(H100, speeds={**shipped_tuning().speeds, (TILES[-1], 4): TileSpeed(0.01, 0.01, 0)})
    assert best_choice(cube(3000), H100).tile == TILES[-1]


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"format": 1}', '{"format": 1, "paces": [], "winners": []}']
)
def test_a_damaged_tuning_is_named(text):
    stored.save(tuning_path(H100.name), text)
    with pytest.raises(SgemmError, match=r"NVIDIA-H100\.json cannot be read.*Delete it"):
        best_choice(cube(64), H100)


def test_a_newer_tuning_is_refused():
    stored.save(tuning_path(H100.name), json.dumps({"format": FORMAT + 1}))
    with pytest.raises(SgemmError, match="Upgrade cs61cuda"):
        saved_tuning(H100.name)
