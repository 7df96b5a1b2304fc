#!/bin/sh
# Rebuilds models/lesions. Run it from the checkout's root, with DENTPI_DATA set.
set -eu
export PYTHONPATH=scripts:device DENTPI_WORK="${DENTPI_WORK:-build/lesions}"
mkdir -p "$DENTPI_WORK"
python -m lesion_net.prepare "$DENTPI_WORK/tiles.npz"
for name in white white-second fluorescence; do
    python -m lesion_net.train "$name" "$DENTPI_WORK/tiles.npz" "$DENTPI_WORK" "$@"
done
python -m lesion_net.export "$DENTPI_WORK" "${DENTPI_BUNDLE:-models/lesions}"
