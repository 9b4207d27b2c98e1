# shellcheck shell=bash
# Set-up shared by the other scripts: finds what they need, and on Debian or Ubuntu installs what is missing.

fail() {
    echo "error: $*" >&2
    exit 1
}

# Each argument is PACKAGE=PROOF, where the proof is a command on PATH or the path of a file that the package installs.
require() {
    local need missing=() sudo=()
    for need in "$@"; do
        command -v "${need#*=}" > /dev/null || [[ ${need#*=} == /* && -e ${need#*=} ]] || missing+=("${need%%=*}")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get > /dev/null || fail "install your system's equivalents of these Debian packages: ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Points JAVA_HOME at a full JDK 17: the one it names already, that of javac on PATH, or a packaged one.
find_jdk() {
    local home javac
    javac=$(readlink -f "$(command -v javac)" || true)
    for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/*; do
        if [[ -n $home && -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="17[."]' "$home/release"; then
            export JAVA_HOME=$home
            return 0
        fi
    done
    return 1
}

require_toolchain() {
    command -v cargo > /dev/null || fail "phin needs Rust 1.95 or later: see https://rustup.rs"
    require gcc=gcc libc6-dev=/usr/include/stdio.h
    find_jdk || require openjdk-17-jdk-headless=/usr/lib/jvm/java-17-openjdk-amd64/bin/javac
    find_jdk || fail "phin needs a JDK 17: set JAVA_HOME to one"
}

# Prints the home of a full JDK $1: one under /usr/lib/jvm, or else conda-forge's, which it fetches into target/jdks.
# It prints nothing if there is none, and no micromamba to fetch one with.
other_jdk() {
    local home prefix
    prefix=$(realpath -m "${CARGO_TARGET_DIR:-target}/jdks/$1")
    for home in /usr/lib/jvm/*; do
        if [[ -x $home/bin/javac ]] && grep -qsE "^JAVA_VERSION=\"(1\.)?$1[.\"]" "$home/release"; then
            realpath "$home"
            return
        fi
    done
    if [[ ! -e $prefix/bin/javac ]]; then
        command -v micromamba > /dev/null || return 0
        echo "Fetching JDK $1" >&2
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge --no-deps "openjdk=$1" >&2 ||
            fail "micromamba could not fetch JDK $1"
    fi
    home=$(realpath "$prefix/bin/javac")
    echo "${home%/bin/javac}"
}

require_test_tools() {
    local jars=${JARS:-/usr/share/java}
    require bsdutils=script zip=zip unzip=unzip libasm-java="$jars/asm.jar" libh2-java="$jars/h2.jar" clojure="$jars/clojure.jar" \
        libtomcat10-embed-java="$jars/tomcat10-embed-core.jar" libtomcat10-java="$jars/tomcat10-annotations-api.jar" \
        libbyte-buddy-java="$jars/byte-buddy.jar" libecj-java="$jars/ecj.jar" libguava-java="$jars/guava.jar" \
        libjackson2-databind-java="$jars/jackson-databind.jar" libjacoco-java="$jars/org.jacoco.core.jar" \
        libmockito-java="$jars/mockito-core.jar" librhino-java="$jars/js.jar" \
        libspring-context-java="$jars/spring3-context.jar" libxerial-sqlite-jdbc-java="$jars/sqlite-jdbc.jar"
}

# Installs the pinned tools that check the page of phin trace.
require_page_tools() {
    local web=crates/phin-trace/web
    require nodejs=node npm=npm
    [[ $web/node_modules/.package-lock.json -nt $web/package-lock.json ]] || npm ci --prefix "$web" --no-audit --no-fund
}

# Builds the VM, and sets PHIN to its path.
build_phin() {
    cargo build --release --locked -p phin
    PHIN=$(realpath "${CARGO_TARGET_DIR:-target}/release/phin")
    export PHIN
}
