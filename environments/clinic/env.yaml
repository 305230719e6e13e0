format_version: 1
description: An outpatient clinic's arrivals, lab orders and referrals.
system_prompt: You help the staff at a clinic's front desk. Keep each reply to one sentence.
builtin: true
tools:
  whoIsOnCall: {read_only: true}
  renewSession: {refreshes_credentials: true}
  listLabOrders: {read_only: true}
  orderLabTest: {id_argument: patientId, read_back: listLabOrders}
  checkInPatient:
    id_argument: patientId
    alternative: {tool: setVisitStatus, arguments: {patientId: "{patientId}", status: checked_in}}
  getInsurance: {read_only: true, id_argument: patientId}
  createReferral: {id_argument: patientId, read_back: listReferrals}
  setVisitStatus: {id_argument: patientId}
  listReferrals: {read_only: true}
