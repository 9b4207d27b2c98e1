# Redefinition: every way to call a method reaches the new code, an old frame keeps its own constants, and each change
# that HotSpot refuses is refused with the same error. Then the manifest's attributes, and native method prefixes.
# jdk: 17+
variant() {
    mkdir -p "src/$1"
    sed "$2" Target.java > "src/$1/Target.java"
    javac -cp app -d "variants/$1" "src/$1/Target.java"
}

build() {
    javac -d app ./*.java
    src boot/Helper.java <<< 'public class Helper {}'
    pack boot
    printf '%s\n' 'Premain-Class: Main' 'Launcher-Agent-Class: Main' 'Main-Class: Main' 'Boot-Class-Path: boot.jar' \
        'Can-Redefine-Classes: true' 'Can-Retransform-Classes: true' 'Can-Set-Native-Method-Prefix: true' > manifest
    jar cfm agent.jar manifest -C app .
    echo 'Premain-Class: Main' > manifest
    jar cfm weak.jar manifest -C app .
    jar cf nameless.jar -C app .
    src C.c <<< 'int Java_Target_wrapped(void) { return 7; }'
    gcc -shared -fPIC -o libwrapped.so C.c
    # Reversing the members changes the order of the methods and of the constants.
    mkdir -p src/next
    { sed '/^    /d; /^}/d' Target.java; grep '^    ' Target.java | tac; echo '}'; } | sed 's/old/new/g' > src/next/Target.java
    javac -cp app -d variants/next src/next/Target.java
    variant added 's/static int calls;/& private void more() {}/'
    variant deleted '/void spare/d'
    variant modified 's/void spare/synchronized &/'
    variant field 's/int calls/long calls/'
    variant supertypes 's/implements/& Cloneable,/'
    variant final 's/public class/public final class/'
    variant nested 's/static int calls;/& interface Inner {}/'
}

run() {
    java -javaagent:agent.jar -Djava.library.path=. -cp app Main swap
    java -jar agent.jar
    java -javaagent:weak.jar=first -javaagent:agent.jar= -cp app Main
    java -javaagent:nameless.jar -cp app Main > /dev/null 2>&1
    echo "no Premain-Class: exit $?"
}
