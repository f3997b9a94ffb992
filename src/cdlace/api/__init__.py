"""The verbs that users call: each checks its input, and hands the work to the layers below."""
