# The attach protocol: a VM loads an agent into itself, directly and through a child VM, as Byte Buddy does.
# jdk: 17+
build() {
    javac -d app Main.java
    printf '%s\n' 'Agent-Class: Main' 'Can-Retransform-Classes: true' > manifest
    jar cfm agent.jar manifest -C app .
}

run() {
    java -Djdk.attach.allowAttachSelf=true -Dcolour=green -cp app Main 2> /dev/null
    java -Djdk.attach.allowAttachSelf=true -XX:-EnableDynamicAgentLoading -cp app Main 2> /dev/null
}
