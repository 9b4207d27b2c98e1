import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.*;
import java.util.concurrent.TimeUnit;

/** An echo server on each of Netty's transports: the JDK's selectors, and its own native code. */
public class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        context.writeAndFlush(message);
    }

    static String echo(EventLoopGroup group, Class<? extends ServerChannel> transport, String text) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Channel server = new ServerBootstrap().group(group).channel(transport).childHandler(new Echo()).bind(loopback, 0).sync().channel();
        try (Socket client = new Socket(loopback, ((InetSocketAddress) server.localAddress()).getPort())) {
            client.getOutputStream().write(text.getBytes(UTF_8));
            return new String(client.getInputStream().readNBytes(text.length()), UTF_8);
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(echo(new NioEventLoopGroup(2), NioServerSocketChannel.class, "nio") + " and "
                + echo(new EpollEventLoopGroup(2), EpollServerSocketChannel.class, "epoll"));
    }
}
