# shellcheck shell=bash
# Functions that every case.sh may use, or replace with its own.

# JDK 8's javac does not make the folder that -d names.
javac() {
    local word previous=
    for word in "$@"; do
        [[ $previous != -d ]] || mkdir -p "$word"
        previous=$word
    done
    command javac "$@"
}

# Writes standard input to the file $1, making its folder.
src() {
    mkdir -p "$(dirname "$1")"
    cat > "$1"
}

# Runs a command, and prints the label $1, the exit status and both output streams on one line.
try() {
    local label=$1 out
    shift
    out=$("$@" 2>&1)
    echo "$label: exit $?: ${out//$'\n'/ | }"
}

# Compiles the folder $1, against the class path $2, into $1.jar.
pack() {
    mkdir -p "out/$1"
    javac -nowarn -cp "${2:-out/$1}" -d "out/$1" "$1"/*.java
    jar cf "$1.jar" -C "out/$1" .
}

# Runs java, then prints its exit status and the class of the first error that it reported.
show() {
    java "$@" 2> err
    echo "exit $? $(grep -oE 'java\.lang\.[A-Za-z]+(Error|Exception)' err | head -1)"
}

# Turns the rows of rows.txt into class files, for Drive to load.
assemble_rows() {
    local asm=${JARS:-/usr/share/java}/asm.jar
    cp "$SUPPORT"/{Assemble,Drive}.java .
    javac -nowarn -encoding UTF-8 -cp "$asm" ./*.java
    java -cp "$asm:." Assemble
}
