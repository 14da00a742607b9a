# shellcheck shell=sh
# Usage: unpack_arm64 FOLDER [PACKAGE...]
# Unpacks Debian's arm64 builds of what the library needs, and of those packages, in FOLDER/root.
# The machine's own packages stay as they are.
unpack_arm64() {
    folder=$1
    shift
    mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial"
    apt_arm64 update
    apt_arm64 install --yes --download-only --no-install-recommends libsodium-dev libsleef-dev \
        libjson-c-dev libnlopt-dev libmpfr-dev libdlpack-dev "$@"
    # The C library comes with the cross compiler.
    rm -f "$folder"/apt/archives/libc6* "$folder"/apt/archives/linux-libc*
    for package in "$folder"/apt/archives/*_arm64.deb; do
        dpkg-deb --extract "$package" "$folder/root"
    done
}

apt_arm64() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State="$folder/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$folder/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
