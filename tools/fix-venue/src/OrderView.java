package fixvenue;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import quickfix.field.Side;

/** An order as the control API shows it. */
record OrderView(String firstClOrdId, String clOrdId, String orderId, String account, String symbol, String side,
        BigDecimal quantity, BigDecimal price, String status, BigDecimal cumQty, BigDecimal notional,
        BigDecimal fees, List<Trade> trades) {

    static OrderView of(Order order) {
        String side = switch (order.side) {
            case Side.BUY -> "buy";
            case Side.SELL -> "sell";
            default -> String.valueOf(order.side);
        };
        return new OrderView(order.clOrdIds.get(0), order.clOrdId(), order.orderId, order.account, order.symbol, side,
                order.quantity, order.terms.price(), order.status().name().toLowerCase(Locale.ROOT), order.cumQty(),
                order.notional(), order.fees(), List.copyOf(order.trades));
    }
}
