package fixvenue;

import com.google.gson.JsonParseException;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the control API's routes over HTTP, one request at a time. */
final class ControlServer {
    /** The id is the ClOrdID in the path, if the route has one. */
    record Request(String id, String body) {
        <T> T read(Class<T> type) {
            return Json.readStrictly(body, type);
        }
    }

    /** Returns what to send as JSON. */
    interface Handler {
        Object handle(Request request) throws IOException;
    }

    static final Map<String, String> DONE = Map.of();

    private static final Pattern ORDER_PATH = Pattern.compile("/orders/([^/]+)(.*)");

    private final Map<String, Handler> routes = new HashMap<>();

    /** A route is a method and a path, such as "POST /orders/{id}/fill". */
    void add(String route, Handler handler) {
        routes.put(route, handler);
    }

    void start(int port) throws IOException {
        // Headers and body are written apart, so Nagle's algorithm would delay each reply by 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    private void serve(HttpExchange exchange) throws IOException {
        int status = 200;
        Object reply;
        try {
            reply = route(exchange);
        } catch (Refusal e) {
            status = e.httpStatus;
            reply = Map.of("error", e.getMessage());
        } catch (JsonParseException | NumberFormatException e) {
            status = 400;
            reply = Map.of("error", e.toString());
        } catch (IOException | RuntimeException e) {
            e.printStackTrace();
            status = 500;
            reply = Map.of("error", e.toString());
        }
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        // Chunked, so that a long list of orders is never in memory as text.
        exchange.sendResponseHeaders(status, 0);
        try (Writer out = new BufferedWriter(
                new OutputStreamWriter(exchange.getResponseBody(), StandardCharsets.UTF_8))) {
            Json.GSON.toJson(reply, out);
        }
    }

    private Object route(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getRawPath();
        String id = null;
        Matcher order = ORDER_PATH.matcher(path);
        if (order.matches()) {
            id = URI.create("/" + order.group(1)).getPath().substring(1);
            path = "/orders/{id}" + order.group(2);
        }
        Handler handler = routes.get(exchange.getRequestMethod() + " " + path);
        if (handler == null) {
            throw new Refusal(404, "no such route");
        }
        String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
        return handler.handle(new Request(id, body));
    }
}
