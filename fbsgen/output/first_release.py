"""Recognizes the support files of the first release, which wrote no manifests.

Without this, upgrading one of its folders would keep a backup of each of them.
"""

from fbsgen.output.manifest import digest

_SUPPORT_DIGESTS = """
    010cb6ae9b05e439 030f8edf5f180b77 064346d9cb2dc0f5 11d16a18ac4998e9 1629908b9e7c4eaa
    1bccc36a35b96c14 280006a6a9cdfbd3 2b565c82e84f93e4 303081c9c4277b46 4725b1c33211dba2
    4eac97fc7e2e819c 50415271bf9d3301 560fb045d227db0c 5b97092f956da252 6625367f0e1db15e
    6a0eec0bfdec15f5 6a3e1983d02607be 70b88e4afd780c1b 75016d2115094aab 7625e4cee026eef1
    764e938a91b2c951 7a964ee49a8ba0f9 81ac295fcd97cbbe 93dd93d540c73bda 97aa06100690c8c4
    9cc471f2f0067272 a419b29ba76f8a59 a9a1265f61105a3f aa260163a4120ba4 bed6763eaa85e1f6
    c1fb1ee1c5a725cc d7c8038aaba8e3c9 da48a445cebacb43 e71aaff697ad121f ea1290e042297ab1
    f21a900316e11b63 f37beed13b7b471f fa650b28849f5d92 fd7972225fc1dbee
"""


def is_unedited_support(text: str) -> bool:
    # That release added this line only in projects with a line length of their own.
    plain = text.replace("RUF100\n# fmt: off\n", "RUF100\n", 1)
    return digest(plain) in _SUPPORT_DIGESTS.split()
