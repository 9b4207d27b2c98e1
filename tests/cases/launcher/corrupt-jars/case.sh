# A jar that is cut short or has a byte changed ends the same way as on HotSpot, with -jar and on the class path.
# A sound run comes first, so that the cache knows the classes.
# jdk: 17+
build() {
    mkdir out
    javac -d out Main.java
    jar --create --file app.jar --main-class Main --date 2020-01-01T00:00:00Z -C out .
}

outcome() {
    local said status
    said=$(java "$@" 2>&1)
    status=$?
    printf ' | %s %s' $status "$(grep -m1 -oE '^ran.*|Invalid or corrupt|Could not find|[A-Za-z]+(Error|Exception)' <<< "$said" | head -n 1)"
}

run() {
    local size at
    size=$(stat -c %s app.jar)
    for at in $size $(seq 3 $((size / 24)) $size); do
        cp app.jar changed.jar
        ((at == size)) || printf '\245' | dd of=changed.jar bs=1 seek=$at conv=notrunc status=none
        head -c $at app.jar > short.jar
        printf '%s' $at
        outcome -jar changed.jar
        outcome -cp changed.jar Main
        outcome -cp short.jar Main
        echo
    done
}
