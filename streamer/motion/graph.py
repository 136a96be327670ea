"""The 19-node graph of a body and its racket, which every marker set is mapped onto."""

_LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle")
NODES = (
    "head",
    "neck",
    "spine",
    *(f"{side}_{joint}" for joint in _LIMB_JOINTS for side in ("left", "right")),
    "racket_handle",
    "racket_head",
)
(
    HEAD,
    NECK,
    SPINE,
    LEFT_SHOULDER,
    RIGHT_SHOULDER,
    LEFT_ELBOW,
    RIGHT_ELBOW,
    LEFT_WRIST,
    RIGHT_WRIST,
    LEFT_HAND,
    RIGHT_HAND,
    LEFT_HIP,
    RIGHT_HIP,
    LEFT_KNEE,
    RIGHT_KNEE,
    LEFT_ANKLE,
    RIGHT_ANKLE,
    RACKET_HANDLE,
    RACKET_HEAD,
) = range(len(NODES))

# Rigs disagree most on where these lie, so they are always the mean of other nodes.
DERIVED = {
    "neck": ("left_shoulder", "right_shoulder"),
    "spine": ("left_shoulder", "right_shoulder", "left_hip", "right_hip"),
}
OPTIONAL = ("left_hand", "right_hand", "racket_handle", "racket_head")
BODY = tuple(node for node in NODES if node not in OPTIONAL)
REQUIRED = tuple(node for node in BODY if node not in DERIVED)

# The racket hangs from the right wrist, since left-handers are mirrored.
EDGES = (
    (HEAD, NECK),
    (NECK, SPINE),
    *(
        edge
        for right in (0, 1)
        for edge in (
            (NECK, LEFT_SHOULDER + right),
            (LEFT_SHOULDER + right, LEFT_ELBOW + right),
            (LEFT_ELBOW + right, LEFT_WRIST + right),
            (LEFT_WRIST + right, LEFT_HAND + right),
            (SPINE, LEFT_HIP + right),
            (LEFT_HIP + right, LEFT_KNEE + right),
            (LEFT_KNEE + right, LEFT_ANKLE + right),
        )
    ),
    (RIGHT_WRIST, RACKET_HANDLE),
    (RACKET_HANDLE, RACKET_HEAD),
)

# Each node's counterpart in a mirror.
MIRROR = tuple(
    NODES.index(node.replace("left", "right") if "left" in node else node.replace("right", "left"))
    for node in NODES
)
WRISTS = {"left": LEFT_WRIST, "right": RIGHT_WRIST}
