"""`integer-as-float`: a note where a kernel computes with an integer's bits, and only there."""
import pytest

# What the message says of each scene, and what its related place says.
SCENES = {
    "scalar": ("'by' of kernel 'k' has the bits of the integer 2; the kernel takes them as float, "
               "and computes with 2.8e-45", "it was set here"),
    "negative": ("the integer -3; the kernel takes them as float, and computes with nan",
                 "it was set here"),
    "buffer": ("'v' of kernel 'k' begins with the bits of the integers 0, 1, 2; the kernel takes "
               "them as float, and computes with 0, 1.4e-45, 2.8e-45", "was given them here"),
    "overwritten": ("the integers 0, 1, 2;", "was given them here"),
    "uploaded": ("the integers 0, 2, 4;", "was given them here"),
}


@pytest.mark.parametrize("scene", SCENES)
def test_integers_are_noted_and_their_look_alikes_are_not(record, compile_program, scene):
    program = compile_program("integer_scenes.c")
    note, = record(program, scene, "faulty").findings("integer-as-float")
    said, related = SCENES[scene]
    assert said in note["message"] and related in note["related"][0]["message"]
    assert note["severity"] == "note" and "v[" in note["kernel"]["text"]
    assert record(program, scene, "mended").findings("integer-as-float") == []
