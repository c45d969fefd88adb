def mean_of(values, meter):
    for value in values:
        meter.update(value, 1)
    return float(meter.eval())
