package fixvenue;

import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.stream.Stream;
import quickfix.FieldNotFound;
import quickfix.Message;
import quickfix.field.CashOrderQty;
import quickfix.field.ExecInst;
import quickfix.field.ExpireTime;
import quickfix.field.OrdType;
import quickfix.field.OrderQty;
import quickfix.field.Price;
import quickfix.field.StopPx;
import quickfix.field.TimeInForce;

/** What a NewOrderSingle or a replace asks for. A field that it left out is null. */
record Terms(char type, char timeInForce, BigDecimal quantity, BigDecimal cashQuantity, BigDecimal price,
        BigDecimal stopPrice, Long expireMillis, boolean postOnly) {

    static Terms of(Message request) throws FieldNotFound {
        return new Terms(
                request.getChar(OrdType.FIELD),
                request.isSetField(TimeInForce.FIELD) ? request.getChar(TimeInForce.FIELD) : TimeInForce.DAY,
                request.getOptionalDecimal(OrderQty.FIELD).orElse(null),
                request.getOptionalDecimal(CashOrderQty.FIELD).orElse(null),
                request.getOptionalDecimal(Price.FIELD).orElse(null),
                request.getOptionalDecimal(StopPx.FIELD).orElse(null),
                request.isSetField(ExpireTime.FIELD)
                        ? request.getUtcTimeStamp(ExpireTime.FIELD).toInstant(ZoneOffset.UTC).toEpochMilli() : null,
                request.getOptionalString(ExecInst.FIELD).orElse("").contains("6"));
    }

    boolean hasLimit() {
        return type == OrdType.LIMIT || type == OrdType.STOP_LIMIT;
    }

    boolean hasStop() {
        return type == OrdType.STOP || type == OrdType.STOP_LIMIT;
    }

    boolean isImmediate() {
        return timeInForce == TimeInForce.IMMEDIATE_OR_CANCEL || timeInForce == TimeInForce.FILL_OR_KILL;
    }

    boolean hasExpired() {
        return expireMillis != null && expireMillis <= System.currentTimeMillis();
    }

    /** A null leaves that value as it is. */
    Terms restated(BigDecimal newQuantity, BigDecimal newPrice) {
        return new Terms(type, timeInForce, newQuantity == null ? quantity : newQuantity,
                newQuantity == null ? cashQuantity : null, newPrice == null ? price : newPrice, stopPrice,
                expireMillis, postOnly);
    }

    /** Why no order can have these terms, or null. */
    String problem() {
        boolean goodTillDate = timeInForce == TimeInForce.GOOD_TILL_DATE;
        if (type != OrdType.MARKET && !hasLimit() && !hasStop()) {
            return "unsupported OrdType";
        }
        if (timeInForce != TimeInForce.DAY && timeInForce != TimeInForce.GOOD_TILL_CANCEL && !goodTillDate
                && !isImmediate()) {
            return "unsupported TimeInForce";
        }
        if ((quantity == null) == (cashQuantity == null)) {
            return "give one of OrderQty and CashOrderQty";
        }
        if (hasLimit() == (price == null) || hasStop() == (stopPrice == null)) {
            return "Price or StopPx does not suit the OrdType";
        }
        if (Stream.of(quantity, cashQuantity, price, stopPrice).anyMatch(n -> n != null && n.signum() <= 0)) {
            return "quantities and prices must be positive";
        }
        if (goodTillDate == (expireMillis == null)) {
            return "ExpireTime does not suit the TimeInForce";
        }
        return hasExpired() ? "ExpireTime has passed" : null;
    }
}
