# Runs on: 3.3.1
import paddle

paddle.enable_static()
paddle.static.CompiledProgram(paddle.static.default_main_program())
