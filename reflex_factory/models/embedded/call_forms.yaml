# How model families write calls, as fields of transformers' response templates. `mark` tells the form.
- mark: '<tool_call>\s*<function='  # Qwen3-Coder, Qwen3.5, Nemotron
  tool_calls:
    open_pattern: '<tool_call>\s*<function=(?P<name>[^>\n]+)>'
    close: </tool_call>
    content: xml-inline
    content_args: {tag_pattern: '<parameter=(?P<key>[^>\n]+)>\n?(?P<value>.*?)\n?</parameter>'}
- mark: '<tool_call>[\w.-]+\s*(<arg_key>|</tool_call>)'  # GLM
  tool_calls:
    open_pattern: '<tool_call>(?P<name>[\w.-]+)(?=[\s<])'
    close: </tool_call>
    content: xml-inline
    content_args:
      tag_pattern: '<arg_key>(?P<key>.*?)</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>'
- mark: '<\|tool_call>|<\|channel>thought'  # Gemma 4
  reasoning: {open: <|channel>thought, close: <channel|>}
  tool_calls:
    open_pattern: '<\|tool_call>call:(?P<name>[\w.-]+)(?=\{)'
    close: <tool_call|>
    content_args: {unquoted_keys: true, string_delims: [['<|"|>', '<|"|>']]}
- mark: '<\|channel\|>'  # gpt-oss
  reasoning: {open: <|channel|>analysis<|message|>, close: <|end|>}
  said: {open_pattern: '<\|channel\|>(?:final|commentary)<\|message\|>', close: <|end|>}
  tool_calls:
    open_pattern: 'to=functions\.(?P<name>[\w.-]+)[^{]*?<\|message\|>'
    close: <|call|>
- mark: '\[TOOL_CALLS\]\s*[\w-]'  # Mistral, since its tokenizer 11
  tool_calls:
    open_pattern: '\[TOOL_CALLS\]\s*(?P<name>[\w.-]+)(?:\[CALL_ID\]\w+)?\[ARGS\]'
    close_pattern: '(?=\[TOOL_CALLS\])'
- mark: '<\|tool_call_start\|>'  # LFM2
  tool_calls: {open: <|tool_call_start|>, close: <|tool_call_end|>, content: python-call-list}
- mark: '<function_calls>'  # Olmo 3
  tool_calls: {open: <function_calls>, close: </function_calls>, content: python-call-list}
