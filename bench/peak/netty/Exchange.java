import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.*;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;

public class Exchange {
    static class Shop extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            String page = new QueryStringDecoder(request.uri()).parameters() + request.content().toString(UTF_8)
                + ServerCookieDecoder.STRICT.decode(request.headers().get(HttpHeaderNames.COOKIE));
            FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, ByteBufUtil.writeUtf8(context.alloc(), page));
            response.headers().set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.TEXT_PLAIN);
            HttpUtil.setContentLength(response, response.content().readableBytes());
            context.writeAndFlush(response);
        }
    }

    static void carry(EmbeddedChannel from, EmbeddedChannel to) {
        for (Object bytes; (bytes = from.readOutbound()) != null; ) to.writeInbound(bytes);
    }

    public static void main(String[] args) {
        EmbeddedChannel server = new EmbeddedChannel(new HttpServerCodec(), new HttpObjectAggregator(1 << 16), new Shop());
        EmbeddedChannel client = new EmbeddedChannel(new HttpClientCodec(), new HttpObjectAggregator(1 << 16));
        long hash = 0;
        for (int i = 0; i < 400_000; i++) {
            ByteBuf body = ByteBufUtil.writeUtf8(client.alloc(), ("line " + i + "\n").repeat(i % 20));
            FullHttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/cart?item=" + i + "&note=a%20b", body);
            request.headers().set("Host", "shop").set("Accept", "text/plain").set("Cookie", "session=" + i * 31 + "; theme=dark");
            HttpUtil.setContentLength(request, body.readableBytes());
            client.writeOutbound(request);
            carry(client, server);
            carry(server, client);
            FullHttpResponse response = client.readInbound();
            hash = 31 * hash + response.content().hashCode();
            response.release();
        }
        System.out.println(hash);
    }
}
