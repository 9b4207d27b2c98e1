# Ant reads a build file and lists its targets. Needs Debian's ant.
ARGS=(-cp /usr/share/ant/lib/ant-launcher.jar -Dant.home=/usr/share/ant -Dant.library.dir=/usr/share/ant/lib
    org.apache.tools.ant.launch.Launcher -p)
build() { :; }
run() { java "${ARGS[@]}"; }
