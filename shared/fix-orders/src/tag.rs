//! The tags of order entry, by their names in the FIX specification.

pub use fix::tag::*;

pub const ACCOUNT: u32 = 1;
pub const AVG_PX: u32 = 6;
pub const CL_ORD_ID: u32 = 11;
pub const COMMISSION: u32 = 12;
pub const COMM_TYPE: u32 = 13;
pub const CUM_QTY: u32 = 14;
pub const EXEC_ID: u32 = 17;
pub const EXEC_INST: u32 = 18;
pub const EXEC_REF_ID: u32 = 19;
pub const EXEC_TRANS_TYPE: u32 = 20;
pub const HANDL_INST: u32 = 21;
pub const LAST_PX: u32 = 31;
pub const LAST_QTY: u32 = 32;
pub const ORDER_ID: u32 = 37;
pub const ORDER_QTY: u32 = 38;
pub const ORD_STATUS: u32 = 39;
pub const ORD_TYPE: u32 = 40;
pub const ORIG_CL_ORD_ID: u32 = 41;
pub const PRICE: u32 = 44;
pub const SIDE: u32 = 54;
pub const SYMBOL: u32 = 55;
pub const TIME_IN_FORCE: u32 = 59;
pub const TRANSACT_TIME: u32 = 60;
pub const STOP_PX: u32 = 99;
pub const CXL_REJ_REASON: u32 = 102;
pub const ORD_REJ_REASON: u32 = 103;
pub const EXPIRE_TIME: u32 = 126;
pub const MISC_FEE_AMT: u32 = 137;
pub const MISC_FEE_CURR: u32 = 138;
pub const EXEC_TYPE: u32 = 150;
pub const LEAVES_QTY: u32 = 151;
pub const CASH_ORDER_QTY: u32 = 152;
pub const BUSINESS_REJECT_REF_ID: u32 = 379;
pub const BUSINESS_REJECT_REASON: u32 = 380;
pub const CXL_REJ_RESPONSE_TO: u32 = 434;
pub const COMM_CURRENCY: u32 = 479;
pub const ORD_STATUS_REQ_ID: u32 = 790;
pub const MISC_FEE_BASIS: u32 = 891;

/// Whether the link writes the tag itself, so that a dialect must not.
pub fn is_set_by_link(tag: u32) -> bool {
    const IDS: [u32; 6] = [ACCOUNT, CL_ORD_ID, ORIG_CL_ORD_ID, ORDER_ID, ORD_STATUS_REQ_ID, USERNAME];
    const TERMS: [u32; 10] = [
        SYMBOL,
        SIDE,
        ORDER_QTY,
        CASH_ORDER_QTY,
        ORD_TYPE,
        PRICE,
        STOP_PX,
        TIME_IN_FORCE,
        EXPIRE_TIME,
        TRANSACT_TIME,
    ];
    is_set_by_session(tag) || tag == POSS_DUP_FLAG || IDS.contains(&tag) || TERMS.contains(&tag)
}
