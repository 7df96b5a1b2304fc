"""Whatever a file holds, a reader gives a result or one line of ours."""

import random

import pytest

from dentpi.errors import InputError
from files.readers import READERS, unzipped, zipped

PIECES = [
    *(bytes([code]) for code in b"\0\t\n\r \"#%',-.09;<=>[]\\e|~\xff"),
    *(
        text.encode()
        for text in ("nan", "inf", "1e999", "1e300", "9" * 30, "\ufeff", "²", "٣", "\\n", ">>>>>")
    ),
]


def damaged(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.7:  # or the checksum would stop nearly all
        members = unzipped(content)
        name = chance.choice(sorted(members))
        return zipped(members | {name: damaged(members[name], chance)})
    for _ in range(chance.randint(1, 3)):
        start, elsewhere = (chance.randint(0, len(content)) for _ in range(2))
        put = chance.choice([b"", chance.choice(PIECES), chance.randbytes(1), content[elsewhere:][:20]])
        content = content[:start] + put + content[start + chance.choice([0, 1, len(put), len(put), 9, 999]) :]
    return content


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gives_a_result_or_one_line(tmp_path, name):
    (read, sound), chance, path = READERS[name], random.Random(name), tmp_path / name
    path.write_bytes(sound)
    read(path)
    messages = []
    for _ in range(100):
        path.write_bytes(damaged(sound, chance))
        try:
            read(path)
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if "\n" in message or name not in message] == []
