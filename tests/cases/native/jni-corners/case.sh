# What JNI does at its edges: the wording of each failure, calls made while an exception is pending, references that
# are deleted out of order, FindClass's choice of loader, and a library that needs one of the JDK's.
# jdk: 11+
build() {
    javac Main.java
    gcc -shared -fPIC -O2 -Wall -I"$JAVA_HOME/include" -I"$JAVA_HOME/include/linux" -o libcorners.so corners.c \
        -lpthread -Wl,--no-as-needed -L"$JAVA_HOME/lib" -lnet
}

run() { java -Djava.library.path=. -cp . Main 2>&1; }
