builtin: true
about: A read-only reporting view of monthly payroll runs and payslips.
system: You answer questions for a temp agency's payroll team, read-only. Temps get a payslip for each placement they work.
results: csv
error: "PAYROLL-E: {message}"
records:
  employee:
    emp_no: "E#####"
    name: person
    site: [Leeds, Derby, Cardiff]
    tax_code: [1257L, 1185L, 1100L, 1383M]
    _count: 7
  run:
    run_id: "PR-%%%%"
    month, paid_on: [[October, "2029-10-31"], [November, "2029-11-30"], [December, "2029-12-21"]]
    approved_by: person
    bank_ref: "BACS######"
    _count: 3
  payslip:
    slip_no: 880000..889999
    emp_no: -> employee
    run_id: -> run
    gross_gbp: 2600..4400
    tax_gbp: 310..640
    net_gbp: = gross_gbp - tax_gbp
    overtime_h: 2..30
    _count: 13
tools:
  GetEmployees: {list: employee, by: Name?~name Site?=site, doc: Employees on the payroll.}
  GetPayRuns: {list: run, by: Month?=month, notes: {Month: "In words, such as March"},
    doc: The pay runs of the last quarter of 2029.}
  GetPayslips:
    {list: payslip, by: RunId?=run_id EmpNo?=emp_no Page?=@page, page_size: 5, show: slip_no emp_no run_id gross_gbp,
     doc: Payslip index with gross pay only.}
  GetPayslipDetail: {get: payslip, by: SlipNo=slip_no, results: text, doc: A payslip with tax and net pay and overtime.}
  GetPayslipXml: {like: GetPayslipDetail, by: DocumentNo=slip_no, results: xml, doc: A payslip as filed with the tax office.}
  GetRunTotals: {count: payslip, by: RunId=run_id, sum: net_gbp, results: text,
    doc: Number of payslips in a run and the net total paid.}
  RenewTicket: {renew: true, doc: Renew the sign-in ticket.}
tasks:
  tax_code:
    pick: e = employee
    say: ["Which tax code is {e.name} on?", "tax code for {e.name} pls"]
    do: GetEmployees(Name=e.name)
    tell: e.tax_code
    reply: "{e.name} is on tax code {e.tax_code}."
  bank:
    pick: r = run
    say: ["The bank wants the reference of the {r.month} run. Also, who approved it?",
      "{r.month} payroll: approver and bank ref?"]
    do: GetPayRuns(Month=r.month)
    tell: r.bank_ref; r.approved_by
    reply: The {r.month} run was approved by {r.approved_by}, and its bank reference is {r.bank_ref}.
    then: {say: "And the net total paid?", do: "t = GetRunTotals(RunId=r)", tell: t.sum,
      reply: "The net total paid in the {r.month} run was £{t.sum}."}
  slip:
    pick: p = payslip
    say: ["How much tax was taken on payslip {p.slip_no}?", "Someone is querying slip {p.slip_no}. What's the tax line?"]
    do: GetPayslipDetail(SlipNo=p)
    tell: p.tax_gbp
    reply: Tax on payslip {p.slip_no} was £{p.tax_gbp}.
  whose:
    pick: p = payslip
    say: ["Payslip {p.slip_no} was left on the printer. Whose is it, and which site are they at?",
      "name and site for slip {p.slip_no}"]
    do: GetPayslipDetail(SlipNo=p); GetEmployees()
    tell: p.emp_no.name; p.emp_no.site
    reply: Payslip {p.slip_no} belongs to {p.emp_no.name}, at the {p.emp_no.site} site.
  take_home:
    pick: p = payslip
    say: ["What did {p.emp_no.name} take home in {p.run_id.month}, and how many overtime hours did they do?",
      "{p.emp_no.name}, {p.run_id.month} payslip: net pay and overtime hours?"]
    do: GetEmployees(Name=p.emp_no.name); GetPayRuns(Month=p.run_id.month); GetPayslips(RunId=p.run_id, EmpNo=p.emp_no);
      GetPayslipDetail(SlipNo=p)
    tell: p.net_gbp; p.overtime_h
    reply: In {p.run_id.month}, {p.emp_no.name} took home £{p.net_gbp} and did {p.overtime_h} hours of overtime.
  top:
    pick: r = run; p = payslip where run_id = r highest gross_gbp
    say: ["Who had the biggest gross payslip in {r.month}, and what did they take home?",
      "who grossed the most on one payslip in {r.month}? need their net pay too"]
    do: GetPayRuns(Month=r.month); GetPayslips(RunId=r); GetPayslipDetail(SlipNo=p); GetEmployees()
    tell: p.emp_no.name; p.net_gbp
    reply: "{p.emp_no.name} had the biggest gross payslip in {r.month}, and took home £{p.net_gbp} from it."
  compare:
    pick: a = run; b = run if run_id != a
    say: ["Give me the net totals of the {a.month} and {b.month} runs.",
      "Reconciling the bank. Net paid in {a.month}, and in {b.month}?"]
    do: GetPayRuns(); x = GetRunTotals(RunId=a); y = GetRunTotals(RunId=b)
    tell: x.sum; y.sum
    reply: Net pay came to £{x.sum} in {a.month} and £{y.sum} in {b.month}.
