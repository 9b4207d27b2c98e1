# WEB-INF/lib holds two releases of one library. The servlet specification leaves their order open, so
# the same WAR works on one machine and fails on the next. It is a finding whichever jar is stored first.

build() {
  pack remoting-3.10; pack remoting-3.9; pack webapp remoting-3.10.jar; pack container
  mkdir -p exploded/WEB-INF/lib; cp -r out/webapp exploded/WEB-INF/classes
  mv remoting-*.jar exploded/WEB-INF/lib; rm webapp.jar
  echo '<web-app/>' >exploded/WEB-INF/web.xml
  (cd exploded; jar cf ../builds.war WEB-INF/web.xml WEB-INF/classes WEB-INF/lib/remoting-3.10.jar WEB-INF/lib/remoting-3.9.jar)
}

run() {
  show -cp container.jar container.Main exploded/WEB-INF/{classes,lib/remoting-3.10.jar,lib/remoting-3.9.jar}
  show -cp container.jar container.Main exploded/WEB-INF/{classes,lib/remoting-3.9.jar,lib/remoting-3.10.jar}
}
