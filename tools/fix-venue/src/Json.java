package fixvenue;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.util.stream.Stream;

/** JSON for the journal and the control API: names in snake case, decimals as strings. */
final class Json {
    private static final FieldNamingPolicy NAMES = FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES;

    static final Gson GSON = new GsonBuilder().setFieldNamingPolicy(NAMES).disableHtmlEscaping()
            .registerTypeAdapter(BigDecimal.class, new Decimals().nullSafe()).create();

    private Json() { }

    static String plain(BigDecimal value) {
        return value.stripTrailingZeros().toPlainString();
    }

    /** Refuses unknown keys, since a test with a misspelt fault would pass without testing anything. */
    static <T> T readStrictly(String text, Class<T> type) {
        JsonElement json = JsonParser.parseString(text.isBlank() ? "{}" : text);
        checkKeys(json, type);
        return GSON.fromJson(json, type);
    }

    private static void checkKeys(JsonElement json, Class<?> type) {
        Refusal.unless(json.isJsonObject(), "expected a JSON object");
        json.getAsJsonObject().asMap().forEach((key, value) -> {
            Field field = Stream.of(type.getDeclaredFields()).filter(known -> NAMES.translateName(known).equals(key))
                    .findAny().orElseThrow(() -> new Refusal(400, "unknown key " + key));
            if (value.isJsonObject()) {
                checkKeys(value, field.getType());
            }
        });
    }

    private static final class Decimals extends TypeAdapter<BigDecimal> {
        @Override
        public void write(JsonWriter out, BigDecimal value) throws IOException {
            out.value(plain(value));
        }

        @Override
        public BigDecimal read(JsonReader in) throws IOException {
            return new BigDecimal(in.nextString());
        }
    }
}
