"""Steps 5 to 7: the policy writes training rows, and those that pass the verifier are kept.

| kind | module             | starts from      | what helps the policy                       |
|------|--------------------|------------------|---------------------------------------------|
| SR   | sr_self_reflection | the state at t*  | a skill, which the row does not hold        |
| KR   | kr_skill_recovery  | the task's start | a skill, which the row does not hold        |
| UR   | ur_user_correction | the state at t*  | a user's correction, which stays in the row |
| OWN  | own_runs           | the task's start | nothing                                     |
| PR   | prefilling         | the task's start | a script, which makes the calls             |

The first three kinds are the paper's. `rows.py` has the policy write them all.
"""
