"""Who is calling, and what they may do: principals, API keys, console sessions and EHR tokens."""
